import os

import pytest
import torch


@pytest.fixture(autouse=True)
def seeded_on_the_device():
    """SALTUS_TORCH_DEVICE=cuda runs these tests on a GPU."""
    torch.manual_seed(0)
    torch.backends.cudnn.allow_tf32 = False
    device = os.environ.get("SALTUS_TORCH_DEVICE")
    torch.set_default_device(device)
    yield
    torch.set_default_device(None)
