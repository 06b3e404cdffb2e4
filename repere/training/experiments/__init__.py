"""The `_target_` classes of conf/experiment."""
