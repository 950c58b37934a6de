"""A container with a stock KiCad, for the benchmarks that compare with it."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager


def output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def image_of(binary: str) -> str:
    """The sandbox's image, built if need be."""
    return str(re.findall(r"pipeline-sandbox:\w+", output(binary, "doctor", "--build", "--json"))[0])


@contextmanager
def running(image: str, *options: str) -> Iterator[str]:
    """The id of an idle container. `options` are those of `docker run`."""
    container = output("docker", "run", "--detach", "--rm", "--network", "none", *options, image, "sleep", "infinity")
    try:
        yield container
    finally:
        output("docker", "rm", "--force", container)
