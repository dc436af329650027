from pathlib import Path

from conftest import MPIRUN, ROOT, build_consumer, run

# The user's own Eigen at full vector width, and their own code for the installed schema.
NATIVE_PROGRAM = """
#include <saltus/saltus.h>
#include <Eigen/Dense>
#include <cstdio>
std::string GeneratedConfig();
int main() {
  const Eigen::MatrixXd rotation = Eigen::MatrixXd::Random(9, 9).householderQr().householderQ();
  const auto result = saltus::Minimize([&](std::span<const double> x) {
    return (rotation * Eigen::Map<const Eigen::VectorXd>(x.data(), 9)).squaredNorm();
  }, Eigen::VectorXd::Ones(9), saltus::ParseConfig(GeneratedConfig()));
  std::printf("%d %d", static_cast<int>(result.generations), result.best_fitness < 0.05);
}
"""
GENERATOR = """
#include <google/protobuf/text_format.h>
#include "saltus/config.pb.h"
std::string GeneratedConfig() {
  saltus::Config config;
  config.mutable_open_es();
  config.mutable_stop()->set_generations(321);
  std::string text;
  return google::protobuf::TextFormat::PrintToString(config, &text) ? text : "";
}
"""


def test_find_package_builds_an_example(prefix):
    sources = [ROOT / "demo" / "corridor.cc"]
    build_consumer("find_package(saltus 0.1 REQUIRED)", sources, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "test return -10" in run("out/corridor").stdout


def test_a_native_build_with_its_own_eigen_and_protobuf_works(prefix):
    run("protoc", f"-I{prefix}/share/saltus/proto", "--cpp_out=.", "saltus/config.proto")
    Path("native.cc").write_text(NATIVE_PROGRAM)
    Path("generator.cc").write_text(GENERATOR)
    setup = """find_package(saltus REQUIRED)
               find_package(Eigen3 REQUIRED)
               find_package(Protobuf CONFIG QUIET)
               if(NOT Protobuf_FOUND)
                 find_package(Protobuf REQUIRED)
               endif()
               include_directories(.)
               add_library(generator generator.cc saltus/config.pb.cc)
               target_link_libraries(generator PUBLIC protobuf::libprotobuf)
               link_libraries(generator protobuf::libprotobuf Eigen3::Eigen)"""
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_FLAGS=-march=native"]
    build_consumer(setup, ["native.cc"], *options)
    assert run("out/native").stdout == "321 1"


def test_the_installed_program_trains_an_installed_config(prefix):
    done = run(prefix / "bin/saltus", "train", prefix / "share/saltus/configs/cartpole.txtpb")
    assert "test fitness  500" in done.stdout


def test_nothing_private_is_included(prefix):
    for header in (prefix / "include/saltus").iterdir():
        includes = [line for line in header.read_text().splitlines() if line.startswith("#include")]
        assert all('"saltus/' in line or ("<" in line and "/" not in line) for line in includes)


def test_only_the_mpi_target_brings_in_mpi(prefix):
    setup = "find_package(saltus REQUIRED COMPONENTS mpi)\nlink_libraries(saltus::mpi)"
    build_consumer(setup, [ROOT / "demo/mpi/groups.cc"], f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "group 1 found 2.00" in run(*MPIRUN, "-n", 2, "out/groups").stdout
    assert "mpi" not in run("ldd", next(prefix.glob("lib*/**/libsaltus.so"))).stdout
