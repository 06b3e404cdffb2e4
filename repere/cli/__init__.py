"""The `repere` command."""
