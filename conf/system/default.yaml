# @package _global_
# Each group that conf/repere.yaml or conf/ebd.yaml leaves to the system takes its option of this name.
