"""Small tables, from which the claims are decided and the report is drawn."""
