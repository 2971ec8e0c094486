"""What the HTML pages share: their templates, colours and charts."""
