# A travelling salesman, as a resident solver in Python
name: tour
goal: minimize
budget: {time: 10s}
files: [solve.py, cities.txt]
timeout: 30s
# All arms have the same command, so one process on each slot serves them all.
arms:
  - name: fresh
    resident: python3 solve.py cities.txt
    grid: {start: [random, nearest]}
  - name: kick
    resident: python3 solve.py cities.txt
    params: {start: kick, tour: '{incumbent}'}
