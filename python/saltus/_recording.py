"""A film of a policy at work."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from saltus._arrays import Array
from saltus._games import factory_of
from saltus._policy import Policy, load_policy

GIF_RATE = 50  # Browsers slow a quicker GIF down to ten frames a second.


def picture_of(env: Any) -> Array:
    picture = np.asarray(env.render())
    if picture.ndim != 3 or picture.shape[2] not in (3, 4):
        raise ValueError('the environment renders no picture; make it with render_mode="rgb_array"')
    if picture.dtype.kind == "f":
        picture = np.rint(picture if picture.max() > 2 else 255 * picture).clip(0, 255)
    return picture[:, :, :3].astype(np.uint8)


def write_gif(pictures: Iterator[Array], rate: float, path: Path) -> None:
    from PIL import Image

    skip = int(np.ceil(rate / GIF_RATE))
    frames = (Image.fromarray(one) for index, one in enumerate(pictures) if index % skip == 0)
    next(frames).save(
        path, save_all=True, append_images=frames, duration=1000 * skip / rate, loop=0
    )


def write_video(pictures: Iterator[Array], rate: float, path: Path) -> None:
    first = next(pictures)
    source = f"-f rawvideo -pix_fmt rgb24 -s {first.shape[1]}x{first.shape[0]} -r {rate} -i -"
    # Most players need this format of pixels, and that needs an even width and height.
    target = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -pix_fmt yuv420p"
    command = [*f"ffmpeg -loglevel error {source} {target}".split(), os.fspath(path)]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as ffmpeg,
        suppress(BrokenPipeError),
    ):
        assert ffmpeg.stdin is not None
        for picture in chain([first], pictures):
            ffmpeg.stdin.write(picture.tobytes())
    if ffmpeg.returncode != 0:
        raise OSError(f"ffmpeg failed with status {ffmpeg.returncode}; its message is above")


def opened(env: Any, stack: ExitStack) -> Any:
    if hasattr(env, "step") and not isinstance(env, type):
        return env
    options = {"render_mode": "rgb_array"} if isinstance(env, str) else {}
    return stack.enter_context(closing(factory_of(env)(**options)))


def record(
    policy: Policy | str | os.PathLike[str],
    env: Callable[[], Any] | str | Any,
    path: str | os.PathLike[str],
    *,
    seed: int = 0,
    max_steps: int = 10_000,
) -> float:
    """Films one episode, and returns its return.

    `policy` may be a run folder. `env` is a Gymnasium id, or an environment that was made with
    `render_mode="rgb_array"`, or a function that makes one. A `.gif` needs Pillow, and an `.mp4` or
    a `.webm` needs the program `ffmpeg`.
    """
    path = Path(path).absolute()
    suffix = path.suffix.lower()
    if suffix not in (".gif", ".mp4", ".webm"):
        raise ValueError(f"{path.name}: the name must end in .mp4, .webm or .gif")
    if suffix != ".gif" and shutil.which("ffmpeg") is None:
        raise ValueError(f"a {suffix} file needs the program ffmpeg; install it, or record a .gif")
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {path.parent}")
    if not isinstance(policy, Policy | str | os.PathLike):
        raise ValueError("pass a policy, such as `result.policy`, or a run folder")
    actor = policy if isinstance(policy, Policy) else load_policy(policy)
    rewards: list[float] = []

    def episode(played: Any) -> Iterator[Array]:
        observation, _ = played.reset(seed=seed)
        actor.reset()
        ended = False
        for step in count():
            yield picture_of(played)
            if ended or step >= max_steps:
                return
            observation, reward, terminated, truncated, _ = played.step(actor(observation))
            rewards.append(float(reward))
            ended = terminated or truncated

    with ExitStack() as stack:
        played = opened(env, stack)
        if hasattr(played, "num_envs"):
            raise ValueError("a film needs one environment, not a vector of them")
        rate = float(played.metadata.get("render_fps") or 30)
        # An earlier film stays until the new one is whole.
        draft = Path(stack.enter_context(TemporaryDirectory(dir=path.parent)), "film" + suffix)
        (write_gif if suffix == ".gif" else write_video)(episode(played), rate, draft)
        draft.replace(path)
    return sum(rewards)
