import pytest

WORDS = "the patient came today with some mild signs fever rash cough"
WORDS += " sprain sepsis stroke asthma wheeze"


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """The folder of an untrained encoder that knows the words of these tests' notes."""
    import torch

    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split()]
    words += [f"w{i}" for i in range(60)]
    transformers.BertTokenizer(vocab={w: i for i, w in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(words), num_hidden_layers=1, **sizes)
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)
