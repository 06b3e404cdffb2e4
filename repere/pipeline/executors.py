"""Parallel analysis of videos into the cache, by local processes or by the tasks of a Slurm job array."""

import multiprocessing
import shutil
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from avcore.errors import FileError, SettingError, UserError
from avcore.media.decoder import Media
from avcore.progress import Progress, ignore_progress
from repere.pipeline.cache import AnalysisCache
from repere.pipeline.models import get_model_registry
from repere.settings import Settings

type FailureCauses = dict[Path, str]  # for each file that could not be analysed


def analyse_locally(
    videos: Sequence[Path],
    settings: Settings,
    cache_directory: Path,
    job_count: int,
    progress: Progress = ignore_progress,
) -> FailureCauses:
    """Analyse `videos` into `cache_directory` on `job_count` worker processes, and return the failures.

    Each worker has its own pool, because a pool that loses one process fails all of its pending work.
    """
    queue: SimpleQueue[Path] = SimpleQueue()
    for video in sorted(videos, key=lambda video: -video.stat().st_size):  # largest first balances the load
        queue.put(video)
    causes: dict[Path, str | None] = {}
    job_count = min(job_count, len(videos))
    create_pool = partial(
        ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"), _initialize_worker, (job_count,)
    )

    def supervise_worker(worker_index: int) -> None:
        pool = create_pool()
        try:
            while video := _pop_video(queue):
                try:
                    future = pool.submit(_analyse_video, video, settings, cache_directory, worker_index)
                    causes[video] = future.result()
                except BrokenProcessPool:
                    causes[video], pool = "its worker was killed, perhaps for lack of memory", create_pool()
                progress("analysing", len(causes), len(videos))
        finally:
            pool.shutdown()

    with ThreadPoolExecutor(max(1, job_count)) as supervisors:
        try:
            list(supervisors.map(supervise_worker, range(job_count)))
        finally:
            while _pop_video(queue):  # After an interrupt, or an error that affects all files, start no more.
                pass
    return {video: cause for video, cause in causes.items() if cause}


def describe_failure(error: Exception) -> str:
    """Return the cause of one file's `error`. Re-raise a setting or model error, which affects all files."""
    if isinstance(error, FileError):
        return error.cause
    if isinstance(error, UserError):
        raise error
    return f"the analysis failed: {error!r}"


class SlurmTask:
    """One task of the job array. After a pre-emption it is requeued, and resumes from the cache."""

    def __call__(
        self, videos: Sequence[Path], settings: Settings, cache_directory: Path, job_count: int
    ) -> FailureCauses | UserError:
        try:
            return analyse_locally(videos, settings, cache_directory, job_count)
        except UserError as error:
            return error

    def checkpoint(self, *arguments: object) -> object:
        """Return the submission, with the same `arguments`, that submitit requeues."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, *arguments)


def analyse_on_slurm(
    videos: Sequence[Path],
    settings: Settings,
    cache_directory: Path,
    job_count: int,
    progress: Progress = ignore_progress,
) -> FailureCauses:
    """Analyse `videos` into `cache_directory` with `job_count` workers for each task; return the failures."""
    import submitit

    slurm, log_directory = settings.slurm, cache_directory.resolve().parent / "slurm"
    if slurm.cluster == "slurm" and not shutil.which("sbatch"):
        raise SettingError("--slurm: there is no sbatch here; for local workers, give --jobs N")
    executor = submitit.AutoExecutor(
        log_directory, cluster=slurm.cluster, slurm_max_num_timeout=slurm.retries
    )
    optional_parameters = {
        "gpus_per_node": slurm.gpus,
        "slurm_partition": slurm.partition,
        "slurm_account": slurm.account,
    }
    executor.update_parameters(
        name="repere",
        timeout_min=slurm.minutes,
        cpus_per_task=slurm.cpus,
        mem_gb=slurm.gigabytes,
        slurm_array_parallelism=slurm.tasks,
        **{key: value for key, value in optional_parameters.items() if value},
    )
    shards = [videos[offset :: slurm.tasks] for offset in range(min(slurm.tasks, len(videos)))]
    tasks = []
    failures: FailureCauses = {}
    try:
        with executor.batch():
            tasks = [
                executor.submit(SlurmTask(), shard, settings, cache_directory, job_count) for shard in shards
            ]
        for task_index, (task, shard) in enumerate(zip(tasks, shards, strict=True)):
            progress("analysing on Slurm", task_index, len(tasks))
            if task.exception():
                failures |= {
                    video: f"its task {task.job_id} did not end; see {log_directory}"
                    for video in shard
                    if not AnalysisCache(cache_directory, video, settings).is_complete()
                }
            elif isinstance(outcome := task.result(), UserError):
                raise outcome
            else:
                failures |= outcome
    except submitit.core.utils.FailedJobError as error:
        raise SettingError(f"--slurm: {str(error).strip().splitlines()[-1]}") from error
    except KeyboardInterrupt, UserError:
        for task in tasks:
            task.cancel(check=False)
        raise
    return failures


def _pop_video(queue: SimpleQueue[Path]) -> Path | None:
    try:
        return queue.get_nowait()
    except Empty:
        return None


def _initialize_worker(job_count: int) -> None:
    import cv2
    import torch

    thread_count = max(1, torch.get_num_threads() // job_count)
    torch.set_num_threads(thread_count)
    cv2.setNumThreads(thread_count)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_terminate_with_parent, daemon=True).start()


def _terminate_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)


def _analyse_video(video: Path, settings: Settings, cache_directory: Path, worker_index: int) -> str | None:
    """Run in a worker. Return the cause of a failure, or None."""
    import torch

    from repere.pipeline.analysis import analyse_media

    if settings.device == "auto" and torch.cuda.device_count():
        settings = replace(settings, device=f"cuda:{worker_index % torch.cuda.device_count()}")
    try:
        media = Media.open(video, settings.stream_selection)
        analyse_media(media, get_model_registry(settings), AnalysisCache(cache_directory, video, settings))
    except Exception as error:
        return describe_failure(error)
    return None
