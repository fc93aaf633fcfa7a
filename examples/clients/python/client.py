"""Splits numbers into two even piles, by ask and tell: client.py ACCESS_FILE"""

import json
import random
import sys
from pathlib import Path

import grpc
from jackpot.v1 import files_pb2, files_pb2_grpc, spec_pb2, studies_pb2, studies_pb2_grpc, work_pb2, work_pb2_grpc

NUMBERS = [number**3 for number in range(100, 140)]


def solve(seed: int, noise: float) -> tuple[int, list[int]]:
    draw = random.Random(seed)
    piles: list[list[int]] = [[], []]
    for number in sorted(NUMBERS, key=lambda number: -number * draw.gauss(1, noise)):
        min(piles, key=sum).append(number)
    return abs(sum(piles[0]) - sum(piles[1])), piles[0]


access = json.loads(Path(sys.argv[1]).read_text())
tls, token = grpc.ssl_channel_credentials(access["ca"].encode()), grpc.access_token_call_credentials(access["token"])
channel = grpc.secure_channel(access["address"], grpc.composite_channel_credentials(tls, token))
studies, work = studies_pb2_grpc.StudyServiceStub(channel), work_pb2_grpc.WorkServiceStub(channel)

arm = spec_pb2.Arm(name="greedy", grid=[spec_pb2.Axis(key="noise", values=["0.01", "0.1", "1"])])
spec = spec_pb2.StudySpec(goal=spec_pb2.GOAL_MINIMIZE, budget=spec_pb2.Budget(pulls=200), arms=[arm])
studies.CreateStudy(studies_pb2.CreateStudyRequest(study=studies_pb2.Study(name="python", spec=spec)))

while not (asked := work.Ask(work_pb2.AskRequest(study="python"))).done:
    value, pile = solve(asked.seeds[0], float(asked.params["noise"]))
    result = work_pb2.Result(value=value, solution=json.dumps(pile).encode())
    work.Tell(work_pb2.TellRequest(study="python", lease=asked.lease, results=[result]))

best = studies.GetStudy(studies_pb2.GetStudyRequest(name="python")).status.best
parts = files_pb2_grpc.FileServiceStub(channel).DownloadFile(files_pb2.DownloadFileRequest(sha256=best.solution_sha256))
print(int(best.value), b"".join(part.data for part in parts).decode())
