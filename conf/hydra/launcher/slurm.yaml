# python train.py -m hydra/launcher=slurm hydra.launcher.partition=NAME experiment=...
defaults:
  - submitit_slurm

timeout_min: 240
cpus_per_task: 4
mem_gb: 16
# A job that is requeued after a pre-emption or a timeout resumes from the checkpoints in its output directory.
max_num_timeout: 10
