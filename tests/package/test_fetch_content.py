from pathlib import Path

from conftest import BUILD, ROOT, build_consumer, run, snapshot

PROGRAM = """
#include <saltus/saltus.h>
int main(int, char** arguments) {
  saltus::Minimize([](std::span<const float> x) { return x[0] - x[99]; }, std::vector<float>(100),
                   saltus::ParseConfig("open_es {} stop { generations: 20 }"),
                   {.folder = arguments[1]});
}
"""


def test_fetch_content_with_native_flags_gives_the_portable_builds_bytes():
    Path("user.cc").write_text(PROGRAM)
    setup = f"""include(FetchContent)
                FetchContent_Declare(saltus GIT_REPOSITORY {snapshot()} GIT_TAG main)
                FetchContent_MakeAvailable(saltus)"""
    sources = ["user.cc", ROOT / "demo" / "corridor.cc"]
    build_consumer(setup, sources, "-DCMAKE_CXX_FLAGS=-march=native")
    assert "test return -10" in run("out/corridor").stdout

    run("out/user", "native")
    portable = {"LD_PRELOAD": str(BUILD / "lib" / "libsaltus.so")}
    run("out/user", "portable", env=portable)
    weights = [Path(name, "weights.safetensors").read_bytes() for name in ("native", "portable")]
    assert weights[0] == weights[1]
