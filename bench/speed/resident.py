"""A resident that answers at once, written as plainly as a user would."""

import json
import sys

for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps({"value": request["seed"], "solution": ""}), flush=True)
