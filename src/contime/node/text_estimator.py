"""The scikit-learn classifier for notes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from pathlib import Path
from statistics import geometric_mean
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import Tags

from contime.data.readers import Dialect, Reading, collected_notes, notify
from contime.errors import InputError
from contime.evaluation import folds
from contime.evaluation.assessment import Assessment
from contime.evaluation.flagging import Flagging, RiskDistribution, choose, event_of, threshold_of
from contime.evaluation.quality import Predictions, assess
from contime.evaluation.tuning import tune_on_sample
from contime.models.card import Card, given_options
from contime.node.assessment import evaluate_notes, predictions
from contime.node.contract import Examples, stage
from contime.node.estimators import LINEAR, NodeClassifier, Tuned, encoded
from contime.node.explain import phrases
from contime.node.explain.saliency import has_saliency
from contime.node.explain.word_saliency import tokenize, word_weights
from contime.node.methods.logistic_regression import Settings as LinearSettings
from contime.node.text import note_tables
from contime.node.text.corpus import Corpus
from contime.node.text.profile import profile_of
from contime.node.text.vocabulary import Privacy
from contime.node.text_predictor import TextPredictor, warn_of_truncation

# The settings in which a user's notes differ from the study's.
DEFAULTS: dict[str, Any] = {"terms": "rich", "min_patients": 3}
# On thousands of notes a network overfits within a few epochs, and the rest would be thrown away.
# On a few hundred, an epoch is an update or two, which is too little to judge by.
_STOP_EARLY: dict[str, Any] = {"patience": 3, "patience_updates": 50}
METHOD_DEFAULTS = {
    "neural-ode": _STOP_EARLY | {"terms": "signs"},  # the paper's state has a coordinate per word
    "latent-ode": _STOP_EARLY,
    "mlp": _STOP_EARLY,
    "lstm": _STOP_EARLY | {"max_epochs": 100},
}
TOP_WORDS, PHRASE_NOTES = 15, 1000  # phrases for each class, and the notes that they come from
PHRASE_NOTES_OF_NETWORK = 200  # whose saliency costs many passes
Split = tuple[np.ndarray, np.ndarray]  # the positions kept, and those set aside


@dataclass(eq=False, repr=False)
class TextClassifier(NodeClassifier):
    """Classifies notes: strings, or a table of them as a DataFrame or a file.

    Args:
        method: A module of `contime.node.methods`. "auto" is logistic regression, or latent-ode
            if `settings` or `grid` name a setting that only a network has.
        settings, grid, validation_fraction, progress: As for `ImageClassifier`.
        sensitivity, alarm_rate, miss_cost, threshold: When to flag; one of them at most.
        balanced: Without those: label with the class most raised above its base rate, or if
            False with the likeliest.
        holdout: None cross-validates for `assessment_`; a share scores on one split; 0 skips it.
        refit: If False, score on one split and keep the very model that was scored.
        id, text, label, positive, group, use, missing, dialect: The command line's reading options.

    Attributes:
        assessment_: Held-out quality; None with `holdout=0`, too few notes, or after `load`.
        top_words_: Each class's most telling phrases, with their mean saliency.
    """

    _kind = "text"
    method: str = "auto"
    _: KW_ONLY
    sensitivity: float | None = None
    alarm_rate: float | None = None
    miss_cost: float | None = None
    threshold: float | None = None
    balanced: bool = True
    holdout: float | None = None
    refit: bool = True
    id: str | None = None
    text: str | None = None
    label: str | None = None
    positive: Any = None
    group: str | None = None
    use: Sequence[str] | None = None
    missing: Sequence[Any] | None = None
    dialect: Dialect | None = None

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Fit on notes. `y` holds their labels, unless `X` does, and `groups` their patients."""
        # The card travels with the model, so its notes name no patient.
        with collected_notes() as notes, collected_notes(anonymous=True) as anonymous:
            predictor, found = self._fit(X, y, groups)
        self.predictor_ = replace(predictor, card=replace(predictor.card, notes=anonymous))
        self.assessment_ = found and replace(found, notes=tuple(notes))
        return self

    def _fit(self, X: Any, y: Any, groups: Any) -> tuple[TextPredictor, Assessment | None]:
        names = "id", "text", "label", "positive", "group", "use", "missing"
        options = {name: getattr(self, name) for name in names}
        reading = Reading(**options, dialect=self.dialect or Dialect())
        table = note_tables.labelled(X, y, reading, groups=groups)
        texts = table["text"].tolist()
        classes, labels = encoded(table["label"], len(texts))
        targets = self.sensitivity, self.alarm_rate, self.miss_cost
        flagging = Flagging(*targets, self.balanced, self.threshold)
        flagging.check(len(classes))
        patients = table["group"].to_numpy(str) if "group" in table else None
        sample = Examples(Corpus.of(texts), labels, patients, note_tables.groups_of(table))

        (method, _), seed = self._method(), self._seed()
        source = str(X) if isinstance(X, str | Path) else None
        if splits := self._splits(sample, classes, source, seed):
            tuned, probability = self._cross_validated(sample, len(classes), splits, seed)
            scored = sample.take(np.concatenate([aside for _, aside in splits]))
            truth = scored.labels
        else:
            tuned = self._tuned(sample, len(classes), seed, self._report)
            truth, probability = tuned.labels, tuned.probability
        warn_of_truncation(tuned.model, texts)

        counts = np.bincount(labels).tolist()
        event = event_of(classes, counts, reading.positive)
        risks = RiskDistribution.of(counts, event, truth, probability)
        # A model that was trained on balanced classes has no base rate to allow for.
        done = tuned.model.settings.balanced and flagging == Flagging()
        weights = (Flagging(balanced=False) if done else flagging).weights(risks, len(classes))
        card, found = _card(method, classes, event, reading).flagged(flagging, weights, risks), None
        if splits:
            made = Predictions(truth, probability, choose(probability, weights), scored.groups)
            scores = assess(made, classes, event, threshold=threshold_of(weights, event))
            found = Assessment(**vars(scores), method=method, label_name=reading.label)
            card = card.scored("cross-validation" if len(splits) > 1 else "a held-out share", found)
        predictor = TextPredictor(
            tuned.model, card, weights, risks, tuned.validation, self._params(), reading
        )
        return _described(predictor, sample, seed), found

    def _cross_validated(
        self, sample: Examples, classes: int, splits: list[Split], seed: int
    ) -> tuple[Tuned, np.ndarray]:
        """Return the model to keep, and the probabilities of the notes that were set aside."""
        fits, probability, strengths = len(splits) + self.refit, [], []
        for i, (kept, aside) in enumerate(splits):
            name = f"Fitting fold {i + 1} of {len(splits)}: " if len(splits) > 1 else "Fitting: "
            progress = stage(self._report, i, fits, name)
            tuned = self._tuned(sample.take(kept), classes, seed, progress)
            probability.append(tuned.model.predict_proba(sample.inputs[aside]))
            strengths.append(tuned.c or 1.0)
        if self.refit:
            # Several sets of tuning rows choose a steadier strength than one.
            c = geometric_mean(strengths) if len(splits) > 1 and not self.grid else None
            progress = stage(self._report, len(splits), fits, "Fitting on all notes: ")
            tuned = self._tuned(sample, classes, seed, progress, c)
        return tuned, np.vstack(probability)

    @property
    def top_words_(self) -> list[list[tuple[str, float]]]:
        return self.predictor.top_phrases

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.predictor.probability(self._notes(X))

    def decide(self, X: Any) -> pd.DataFrame:
        """Label each note, as a table with the columns `id`, `label` and `p_<class>`."""
        return self.predictor.decide(self._notes(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy of `predict`."""
        notes = self._labelled(X, y)
        right = self.predictor.decide(notes)["label"].map(str) == notes["label"].map(str)
        return float(np.average(right, weights=sample_weight))

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        by: Any = None,
        groups: Any = None,
        against: "TextClassifier | None" = None,
    ) -> Assessment:
        """Score on labelled notes, with intervals.

        `by` is a column of `X`, or each note's subgroup. `against` is another fitted classifier,
        from which the paired differences are given.
        """
        with collected_notes() as said:
            notes = self._labelled(X, y, groups, by)
            found = evaluate_notes(self.predictor, notes, against and against.predictor)
        return replace(found, notes=tuple(said))

    def tune(
        self,
        X: Any = None,
        y: Any = None,
        groups: Any = None,
        *,
        sensitivity: float | None = None,
        alarm_rate: float | None = None,
        miss_cost: float | None = None,
        balanced: bool | None = None,
        threshold: float | None = None,
    ) -> Self:
        """Change when this model flags. Given local labelled notes, recalibrate it on them too.

        With notes, `tuning_` then holds their scores before and after.
        """
        targets = {"sensitivity": sensitivity, "alarm_rate": alarm_rate, "miss_cost": miss_cost}
        wanted = Flagging.given(balanced, **targets, threshold=threshold)
        predictor, classes = self.predictor, self.predictor.card.classes
        if X is None:
            self.predictor_, self.tuning_ = predictor.tuned(wanted), None
        else:
            wanted = wanted or Flagging.from_json(predictor.card.operating_point)
            made = predictions(predictor, self._labelled(X, y, groups))
            self.tuning_ = tune_on_sample(made, classes, predictor.event, wanted, predictor.weights)
            self.predictor_ = predictor.recalibrated(self.tuning_)
        self.assessment_ = None
        return self.set_params(**{f.name: self.predictor.params[f.name] for f in fields(Flagging)})

    def saliency(self, X: Any, label: Any = None) -> pd.DataFrame:
        """What each word adds to the evidence for `label`, or for each note's own label.

        A row for each note and a sparse column for each word that they hold.
        """
        notes, target = Corpus.of(self._notes(X)["text"]), self._target(label)
        chosen = self.predictor.choose(self.model_.predict_proba(notes))
        cells: Counter[tuple[int, str]] = Counter()
        tokens = tokenize(self.model_, notes)
        for row, weights in enumerate(word_weights(self.model_, notes, tokens)):
            towards = weights[:, chosen[row] if target is None else target]
            for word, weight in zip(tokens[row], towards.tolist(), strict=True):
                cells[row, word.text] += weight
        column, names = pd.factorize(np.array([name for _, name in cells], object), sort=True)
        where = np.array([row for row, _ in cells], int), column
        matrix = sparse.csc_matrix((list(cells.values()), where), (len(notes), len(names)), float)
        return pd.DataFrame.sparse.from_spmatrix(matrix, columns=names).fillna(0.0)

    def export(self, mlflow: str | Path) -> None:
        """Write a folder that `mlflow models serve` can serve."""
        from contime.serving import export_mlflow

        export_mlflow(self.save, mlflow)

    @classmethod
    def load(cls, path: str | Path, device: str = "auto") -> Self:
        self = super().load(path, device)
        dialect = self.predictor.reading.dialect
        self.assessment_, self.dialect = None, None if dialect == Dialect() else dialect
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _method(self) -> tuple[str, dict[str, Any]]:
        method, named = self.method, {*(self.settings or {}), *(self.grid or {})}
        if method == "auto":
            method = LINEAR if named <= {f.name for f in fields(LinearSettings)} else "latent-ode"
        return method, DEFAULTS | METHOD_DEFAULTS.get(method, {})

    def _splits(
        self, sample: Examples, classes: list[Any], file: str | None, seed: int
    ) -> list[Split]:
        share = folds.scoring_share(self.holdout, self.refit)
        if share == 0:
            return []
        try:
            folds.require_examples(file or "y", classes, sample.labels, sample.groups)
        except InputError as error:
            if file or share or self.sensitivity or self.alarm_rate:
                raise
            notify(f"{error}, so the model is fitted without a score")
            return []
        if share:
            return [folds.set_aside(sample.labels, sample.groups, share, seed)]
        return folds.cut(sample.labels, sample.groups, folds.FOLDS, seed)

    def _reading(self) -> Reading:
        reading = self.predictor.reading
        return replace(reading, dialect=self.dialect or reading.dialect)

    def _notes(self, X: Any) -> pd.DataFrame:
        return note_tables.unlabelled(X, self._reading())

    def _labelled(self, X: Any, y: Any, groups: Any = None, by: Any = None) -> pd.DataFrame:
        return note_tables.labelled(X, y, self._reading(), self.predictor.card.classes, groups, by)


def _card(method: str, classes: list[Any], event: int | None, reading: Reading) -> Card:
    column = f"the column {reading.label!r}" if reading.label else "the label"
    outcome = f"the class in {column}" if event is None else f"{column} is {classes[event]!r}"
    options = given_options(reading)
    # A note without a label is refused, so none is ever left out.
    return Card("text", method, classes, reading=options, outcome=outcome, sample_left_out=0)


def _described(predictor: TextPredictor, sample: Examples, seed: int) -> TextPredictor:
    """Add the profile, the collocations and the top phrases, found on a sample of the notes."""
    model = predictor.model
    some = sample.take(np.random.default_rng(seed).permutation(len(sample.labels))[:PHRASE_NOTES])
    privacy = Privacy.of(some.inputs, some.patients, model.settings.min_patients)
    tokens, named = tokenize(model, some.inputs), sample.patients is not None
    profile = profile_of(model.features, tokens, privacy)
    predictor = replace(predictor, profile=profile, patients_named=named)
    if not has_saliency(model):
        return predictor
    collocations = phrases.learn_collocations(some.inputs, tokens, privacy)
    few = slice(PHRASE_NOTES if model.method == LINEAR else PHRASE_NOTES_OF_NETWORK)
    found = list(phrases.phrases(model, some.inputs[few], collocations, tokens[few]))
    privacy = replace(privacy, patients=privacy.patients[few])
    top = phrases.top_phrases(found, model.classes, privacy, TOP_WORDS)
    return replace(predictor, top_phrases=top, collocations=collocations)
