import gymnasium
from conftest import run

import saltus


def test_a_video_has_a_frame_for_each_step_whatever_its_size_and_name():
    def odd():
        env = gymnasium.make("Pendulum-v1", render_mode="rgb_array")
        env.unwrapped.screen_dim = 101
        return env

    policy = saltus.train("population: 4 stop { generations: 1 }", "Pendulum-v1").policy
    saltus.record(policy, odd, "-a b:c.mp4", max_steps=9)
    fields = "stream=width,height,nb_frames,r_frame_rate"
    found = run("ffprobe", "-v", "error", "-show_entries", fields, "-of", "csv", "./-a b:c.mp4")
    assert found.stdout.strip() == "stream,102,102,30/1,10"
