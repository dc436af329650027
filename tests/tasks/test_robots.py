import json
import os
import re
import shutil
import zlib
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
from conftest import BUILD, CONFIGS, ROOT, outputs, run, saltus, sets, train
from safetensors.numpy import load_file

pytestmark = pytest.mark.filterwarnings("ignore:.*out of date")

SLIDER = """<mujoco><option timestep="{timestep}" gravity="0 0 0"/><worldbody><body>
    <joint name="x" type="slide" axis="1 0 0" stiffness="{stiffness}"/><geom size="0.1" mass="1"/>
    </body></worldbody><actuator><motor joint="x" {limits}/></actuator></mujoco>"""
SENSED = SLIDER.replace(
    "</mujoco>",
    '<sensor><jointpos name="x" joint="x"/><jointvel name="v" joint="x"/></sensor></mujoco>',
)
LIMITS = 'ctrllimited="true" ctrlrange="-1 1"'


def slider(*changes, timestep=0.01, stiffness=0, limits=LIMITS, model=SLIDER, status=0):
    Path("m.xml").write_text(model.format(timestep=timestep, stiffness=stiffness, limits=limits))
    Path("c.txtpb").write_text(
        "ars {} optimizer { learning_rate: 0.2 } stop { generations: 30 } task { mujoco {"
        "model: 'm.xml' max_steps: 20 reset_noise: 0.001 network { normalize: true } } }"
    )
    options = sets(*(f"task.mujoco.{change}" for change in changes))
    return saltus("train", "c.txtpb", "--out", "run", "--resume", "--json", *options, status=status)


@pytest.mark.parametrize(
    ("name", "real"),
    [
        ("swimmer", "Swimmer-v4"),
        ("hopper", "Hopper-v4"),
        ("half_cheetah", "HalfCheetah-v4"),
        ("walker2d", "Walker2d-v5"),
        ("ant", "Ant-v5"),
        ("humanoid", "Humanoid-v5"),
    ],
)
def test_a_robot_steps_and_starts_as_gymnasiums_does(name, real):
    env = gymnasium.make(real)
    robot, generator = env.unwrapped, np.random.default_rng(1)
    inputs, expected, ended, limit = [], [], True, env.action_space.high[0]
    for step in range(400):
        if ended:
            env.reset(seed=step)
        # Some speeds are past the limit on what is observed.
        position, velocity = robot.data.qpos.copy(), robot.data.qvel * (4 if step % 50 == 9 else 1)
        mujoco.mj_resetData(robot.model, robot.data)
        robot.set_state(position, velocity)
        action = generator.uniform(-limit, limit, robot.model.nu).astype(np.float32)
        observation, reward, ended, _, _ = env.step(action)
        inputs.append(" ".join(map(str, [*position, *velocity, *action.tolist()])))
        expected.append([*observation, reward, ended])

    done = run(BUILD / "bin/robot_probe", CONFIGS / f"{name}.txtpb", input="\n".join(inputs))
    spec, *lines = done.stdout.splitlines()
    *spec, checksum = spec.split()
    assert spec[:2] == [mujoco.__version__, str(env.spec.max_episode_steps)]
    assert np.float32(spec[2:]).tolist() == [-limit, limit]
    # The program is on another version of MuJoCo, and its checkpoints must outlast that.
    train(
        name,
        "run",
        "stop={generations: 0}",
        "task.mujoco.max_steps_in_training=1",
        "task.mujoco.max_steps=1",
    )
    space = " ".join(["0", *[f"-{limit:g}"] * robot.model.nu, *[f"{limit:g}"] * robot.model.nu, ""])
    stamp = zlib.crc32(space.encode(), int(checksum)).to_bytes(4, "little")
    assert stamp in Path("run/generation-000000000.ckpt").read_bytes()
    steps, starts = np.hsplit(np.loadtxt(lines), [len(expected[0])])
    np.testing.assert_allclose(steps, expected, rtol=1e-6, atol=1e-6)
    assert (
        steps[:, -1].any()
        == any(row[-1] for row in expected)
        == (name not in ("swimmer", "half_cheetah"))
    )

    real_starts = np.array([env.reset(seed=seed)[0] for seed in range(400)])
    np.testing.assert_allclose(starts.std(0), real_starts.std(0), rtol=0.2, atol=1e-6)
    assert (abs(starts.mean(0) - real_starts.mean(0)) < 0.3 * real_starts.std(0) + 1e-5).all()


def test_threads_and_a_resume_change_nothing_and_the_bonus_is_paid_only_in_tests():
    first = train("hopper", "whole", "stop={generations: 0}")
    whole = train("hopper", "other", "stop={generations: 4}", "threads=1")
    train("hopper", "parts", "stop={generations: 2}", "threads=3")
    saltus("train", "parts/config.txtpb", "--out", "parts", "--resume", *sets("stop.generations=4"))
    assert outputs("parts") == outputs("other")
    # Left alone, it stands for over 100 steps and goes nowhere.
    assert first["test_fitness"] > 100
    assert float(Path("other/metrics.csv").read_text().split()[1].split(",")[4]) < 30
    assert json.loads(saltus("eval", "other", "--json").stdout)["mean"] == whole["test_fitness"]


def test_a_robot_of_ones_own_needs_only_a_config():
    # Full force for 20 steps of 0.05 s: its speeds are about 0.05 k + 0.03, and each costs 0.1.
    assert json.loads(slider().stdout)["test_fitness"] == pytest.approx(10.1 - 2, abs=0.02)
    assert "model file or" in slider(stiffness=1, status=2).stderr


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('kp="2"', 'kp="3"'),
        ("<option", '<option integrator="RK4"'),
        ("<option", '<option density="1.2"'),
        ("<option", '<option iterations="7"'),
        ('mass="1"', 'mass="1" solref="0.05 1"'),
        ('kp="2"', 'kp="2" forcelimited="true" forcerange="-1 1"'),
    ],
)
def test_a_resume_refuses_any_change_to_the_physics(before, after):
    servo = SLIDER.replace("<motor", '<position kp="2"')
    slider(model=servo)
    assert "model file or" in slider(model=servo.replace(before, after), status=2).stderr
    slider(model=servo.replace("<geom", '<!-- Red. --><geom name="ball" rgba="1 0 0 1"'))


def test_todays_mjcf_trains_and_a_range_alone_limits_a_control():
    servo = SLIDER.replace("<option", '<option integrator="implicitfast"')
    servo = servo.replace("<motor", '<position kp="100" kv="20"')
    result = json.loads(slider("control_cost=0", model=servo, limits='ctrlrange="-2 2"').stdout)
    # Critically damped at 10 rad/s, it is at 2 (1 - 11 / e^10) after 1 s. The return is that way
    # over the 0.05 s of a step.
    assert result["test_fitness"] == pytest.approx(2 * (1 - 11 / np.e**10) / 0.05, abs=0.05)


def test_a_model_may_have_meshes():
    Path("block.obj").write_text(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    )
    meshed = SLIDER.replace("<worldbody>", '<asset><mesh file="block.obj"/></asset><worldbody>')
    meshed = meshed.replace('size="0.1"', 'type="mesh" mesh="block"')
    assert json.loads(slider(model=meshed).stdout)["test_fitness"] == pytest.approx(8.1, abs=0.02)


def test_a_run_of_mujoco_2_goes_on_with_one_notice_that_the_physics_has_changed():
    shutil.copytree(ROOT / "tests/fixtures/release-1", ".", dirs_exist_ok=True)
    version = re.search(r"MuJoCo ([\d.]+)", saltus("--version").stdout)[1]
    assert int(version.split(".")[0]) >= 3
    resume = ["train", "robot.txtpb", "--out", "robot", "--resume"]
    said = saltus(*resume, *sets("stop.generations=6")).stderr
    assert "physics has changed" in said and f"MuJoCo 2.2.2, and goes on with {version}," in said
    assert "physics" not in saltus(*resume, *sets("stop.generations=8")).stderr


def test_a_reward_and_an_end_come_from_sensors():
    # It gets no force, and glides from 1 at a speed of 2. After step k it is at 1 + 0.1 k.
    terms = [
        "start=[{positions: 0 lower: 1 upper: 1}, {velocities: 0 lower: 2 upper: 2}]",
        "reward=[{sensor: 'x' target: 3 weight: -1}, {sensor: 'v' measure: SUM weight: 0.5},"
        " {sensor: 'x' target_sensor: 'v' measure: SQUARED_DISTANCE weight: 10}]",
        "healthy={sensor: 'x' upper: 1.35}",
        *(
            "forward_reward=0",
            "control_cost=0",
            "survival_bonus=100",
            "survival_bonus_at_fall=false",
        ),
    ]
    done = slider(*terms, model=SENSED, limits=LIMITS + ' gear="0"')
    places = np.array([1.1, 1.2, 1.3, 1.4])
    expected = np.sum(-(3 - places) + 0.5 * 2 + 10 * (places - 2) ** 2) + 3 * 100
    assert json.loads(done.stdout)["test_fitness"] == pytest.approx(expected)


def test_the_shipped_arm_learns_to_reach():
    idle = train("reach", "idle", "stop.generations=0", "task.mujoco.network.zero_output=true")
    assert train("reach", "run")["test_fitness"] > idle["test_fitness"] / 2


def test_sensors_work_whatever_the_model_says_and_reading_them_changes_nothing_else():
    def score(name, *changes):
        return train("reach", name, "stop.generations=0", *changes)["test_fitness"]

    model = (ROOT / "demo/configs/reach.xml").read_text()
    Path("off.xml").write_text(
        model.replace('0 0 0"/>', '0 0 0"><flag sensor="disable"/></option>', 1)
    )
    assert score("off", "task.mujoco.model=off.xml") == score("on") < 0

    blind = ["reward=[]", "observe=[BODY_VELOCITIES]", "forward_body=world", "forward_reward=1"]
    blind = [f"task.mujoco.{change}" for change in blind]
    inert = "task.mujoco.healthy=[{sensor: 'hand' lower: -100}]"
    assert score("blind", *blind) == score("inert", *blind, inert)


def test_only_training_episodes_are_cut_shorter():
    result = json.loads(slider("max_steps_in_training=15").stdout)
    assert result["steps"] == 15 * result["evaluations"]
    assert result["test_fitness"] == pytest.approx(10.1 - 2, abs=0.02)


def test_a_simulation_that_blows_up_fails_and_never_enters_the_normaliser():
    result = json.loads(slider(timestep=1, stiffness=1e9, status=1).stdout)
    assert (result["stop_reason"], result["failures"]) == ("failed", result["evaluations"])
    assert "normalizer.mean" not in load_file("run/weights.safetensors")
    assert sorted(os.listdir()) == ["c.txtpb", "m.xml", "run"]


@pytest.mark.parametrize(
    ("changes", "model", "message"),
    [
        (["model=absent.xml"], SLIDER, "There is no such file"),
        ([], SLIDER[:-9], "cannot load it: XML parse error"),
        ([], SLIDER.replace('joint="x"', 'joint="y"'), "unknown transmission target 'y'"),
        ([], "<mujoco/>", "needs a joint and an actuator"),
        (["forward_position=1"], SLIDER, "the model has only 1 positions"),
        (
            ["reward={sensor: 'tip' weight: 1}"],
            SENSED,
            'no sensor "tip"; its named sensors are [x, v]',
        ),
        (["reward={sensor: 'x'}"], SENSED, "needs a weight"),
        (["reward={sensor: 'x' weight: 1 target: [1, 2]}"], SENSED, "2 values for 1"),
        (["healthy={sensor: 'x' components: 1 lower: 0}"], SENSED, "only 1 values"),
        (["forward_body=hip"], SLIDER, "no such body"),
        (["unobserved_positions=2"], SLIDER, "the model has only 1 positions"),
        (["healthy={velocities: 3 lower: 0}"], SLIDER, "healthy[0].velocities = 3"),
        (["healthy={positions: 0 lower: 1 upper: 0}"], SLIDER, "the first below the second"),
    ],
    ids=range(13),
)
def test_a_model_that_cannot_be_used_is_refused(changes, model, message):
    assert message in slider(*changes, model=model, status=2).stderr
    assert not Path("run").exists()
