"""`explain --pid` on jobs that advance: slow ones, and healthy ones. Only the driver is fake."""

import json
import subprocess

import pytest
from live_jobs import running
from made_up_environment import write
from made_up_machine import add_driver
from watched_job import place_of

COMPUTES = """
x = torch.ones(300, 300)
ready()
while True:
    torch.mm(x, x)  # here
"""
SLOW = {
    "loader": ("data-loader-bound", "num_workers=4", """
class Data:
    def __len__(self): return 10**6
    def __getitem__(self, index):
        time.sleep(0.1)  # here
        return torch.ones(4)
model = nn.Linear(4, 4)
for step, batch in enumerate(DataLoader(Data(), num_workers=1)):
    model(batch).sum().backward()
    if step == 1: ready()
"""),
    "rank": ("slow-rank", "rank 1 is slower", """
def main(rank):
    for step in range(10**6):
        if rank == 1:
            time.sleep(0.2)  # here
        dist.all_reduce(torch.ones(4))
        if step == 1: ready()
on_ranks(main)
"""),
    "threads": ("threads-oversubscribed", "OMP_NUM_THREADS=1", """
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
torch.set_num_threads(16)
x = torch.ones(1 << 22)
ready()
while True:
    torch.exp(x, out=x).zero_()  # here
"""),
}  # fmt: skip
DATA = """
class Data(torch.utils.data.Dataset):
    def __len__(self): return 10**6
    def __getitem__(self, index):
        if index == 40: ready()
        return {"input_ids": torch.ones(64).long(), "labels": torch.ones(64).long()}
"""
HEALTHY = {
    "busy-local-server": """
server = socket.create_server(("127.0.0.1", 0))
if os.fork() == 0:
    link = server.accept()
    while True: pass
file = socket.create_connection(server.getsockname()).makefile()
ready()
file.read()
""",
    "lightning": DATA + """
import lightning
class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Embedding(9, 512), nn.Linear(512, 512))
    def training_step(self, batch, index): return self.net(batch["input_ids"]).pow(2).mean()
    def configure_optimizers(self): return torch.optim.Adam(self.parameters())
trainer = lightning.Trainer(accelerator="cpu", devices=2, strategy="ddp_fork", use_distributed_sampler=False)
trainer.fit(Model(), DataLoader(Data(), batch_size=8, num_workers=1))
""",
    "trainer": DATA + """
import transformers as hf
model = hf.GPT2LMHeadModel(hf.GPT2Config(vocab_size=99, n_embd=64, n_layer=2, n_head=2))
options = hf.TrainingArguments("out", save_steps=20, save_total_limit=1, train_sampling_strategy="sequential", report_to=[])
hf.Trainer(model, options, train_dataset=Data()).train()
""",
    "compile": """
model = torch.compile(nn.TransformerEncoderLayer(64, 4))
ready()
while True:
    model(torch.ones(8, 4, 64)).sum().backward()
""",
}  # fmt: skip


@pytest.fixture
def gpu(fake_driver, tmp_path):
    root = add_driver(tmp_path / "root")
    return {
        "LD_LIBRARY_PATH": fake_driver,
        "CUWHY_MACHINE_ROOT": root,
        "FAKE_HELD": tmp_path / "held",
    }


@pytest.mark.parametrize("name", SLOW)
def test_what_slows_a_job_is_named(cuwhy, tmp_path, name):
    cause, words, source = SLOW[name]
    with running(cuwhy, tmp_path, source) as job:
        result = job.wait().explain("--json", seconds=3)
    assert result.ids[:1] == [cause], result.stdout
    assert place_of(result.json["causes"][0]) == ("train.py", job.line)
    assert words in json.dumps(result.json["causes"][0])


def test_a_long_computation_is_healthy_unless_a_gpu_idles_beside_it(cuwhy, gpu, tmp_path):
    with running(cuwhy, tmp_path, COMPUTES) as job:
        alone = job.wait().explain(seconds=1)
        beside = job.explain("--json", seconds=2, **gpu)
        taken = job.explain("--json", seconds=1, FAKE_GPUS="busy=95", **gpu)
    assert alone.status == 0
    assert f"computes with torch at train.py:{job.line}" in alone.stdout
    assert beside.ids == ["running-on-cpu"]
    assert taken.ids == []


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_jobs_and_real_frameworks_get_no_alarm(cuwhy, tmp_path, name):
    with running(cuwhy, tmp_path, HEALTHY[name], TORCHINDUCTOR_CACHE_DIR=tmp_path / "cache") as job:
        result = job.wait().explain("--json", seconds=4)
    assert (result.json["verdict"], result.ids) == ("healthy", []), result.stdout


def test_ranks_that_spin_for_each_other_make_no_progress(cuwhy, gpu, tmp_path):
    source = """
import ctypes
gate = ctypes.c_int()
spin = ctypes.CDLL(None).pthread_spin_lock
ctypes.CDLL(None).pthread_spin_init(ctypes.byref(gate), 0), spin(ctypes.byref(gate))
class Loss:
    def item(self): return spin(ctypes.byref(gate))
if "RANK" not in os.environ:
    ranks = [subprocess.Popen([sys.executable, "train.py"], env=os.environ | {"RANK": rank, "WORLD_SIZE": "2"}) for rank in "01"]
    open("pids", "w").write(";".join(f"busy=100,used=900,pid={rank.pid}" for rank in ranks))
    ranks[0].wait()
elif os.environ["RANK"] == "0":
    Loss().item()
else:
    time.sleep(0.5); ready()
    Loss().item()
"""
    with running(cuwhy, tmp_path, source) as job:
        job.wait()
        gpus = (tmp_path / "pids").read_text()
        stuck = job.explain("--json", FAKE_GPUS=gpus, **gpu)
        busy = job.explain("--json", FAKE_GPUS=gpus.replace("busy", "traffic=40,busy"), **gpu)
    assert stuck.ids[:1] == ["ranks-out-of-sync"]
    assert (busy.json["verdict"], busy.ids) == ("healthy", [])


def test_the_driver_compiling_ptx_is_told_from_a_hang(cuwhy, gpu, tmp_path):
    code = write(tmp_path / "jit.c", "void cuda(void) { for (;;) {} }")
    library = tmp_path / "libnvidia-ptxjitcompiler.so.1"
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, code], check=True)
    source = f"""
import ctypes
model = ctypes.CDLL("{library}")
ready()
model.cuda()  # here
"""
    with running(cuwhy, tmp_path, source) as job:
        result = job.wait().explain("--json", **gpu)
    assert "compiling PTX" in result.json["causes"][0]["summary"]
    assert place_of(result.json["causes"][0]) == ("train.py", job.line)
