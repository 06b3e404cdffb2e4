# The root config of train.py and evaluate.py. The _target_ class of each experiment defines its defaults.
defaults:
  - _self_
  - experiment: null

data_root: ../shared/data

hydra:
  run:
    dir: outputs/${hydra.runtime.choices.experiment}/${now:%Y-%m-%d_%H-%M-%S-%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d_%H-%M-%S-%f}
  callbacks:
    summary:
      _target_: avcore.training.sweep.SweepSummaryCallback
  job_logging:
    handlers:
      console:
        stream: ext://sys.stderr
  hydra_logging:
    handlers:
      console:
        stream: ext://sys.stderr
  help:
    template: |
      usage: python ${hydra.job.name}.py [-m] experiment=NAME [key=value...]

      $APP_CONFIG_GROUPS
      With -m, each key=a,b,c is swept, and one table of all the runs is printed at the end.
      docs/experiments.md describes each experiment and its settings; --hydra-help gives Hydra's flags.
