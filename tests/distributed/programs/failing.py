"""The last rank goes wrong as the argument says, while the others exchange tensors."""

import datetime
import os
import signal
import sys
import time

import torch
import torch.distributed as dist

fault = sys.argv[1]
dist.init_process_group("gloo")
group = dist.new_group(timeout=datetime.timedelta(seconds=1 if fault == "stall" else 600))
is_faulty = dist.get_rank() == dist.get_world_size() - 1
if fault == "model":
    torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 3 + is_faulty))
for step in range(10):
    if is_faulty and step == 5:
        if fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "raise":
            raise KeyError("from the last rank")
        if fault == "leave":
            sys.exit(0)
        if fault == "stall":
            time.sleep(600)
    dist.all_reduce(torch.ones(1000 + (is_faulty and step == 5)), group=group)
