# Weighted vertex cover with clasp (apt install clasp)
name: cover
goal: minimize
budget: {time: 10s}
files: [cover.opb]
# For ASP input the line is 'Optimization: {value}'. The solution is stdout, with its v lines.
objective: '^o {value}'
proved: '^s (OPTIMUM FOUND|UNSATISFIABLE)'
# A signal just as the search ends can leave a cost without its model.
reject: '^s UNKNOWN'
# clasp adds 1 to its exit code when a signal or its own --time-limit stops it.
exit_codes: [0, 10, 11, 20, 30]
timeout: 30s
arms:
  # clasp ignores its seed unless --rand-freq or --sign-def=rnd gives it choices to make.
  - name: search
    command: >-
      clasp --seed={seed} --rand-freq=0.02 --solve-limit={conflicts} --quiet=1,0
      --opt-heuristic={prefer} --heuristic={heuristic} cover.opb
    grid: {heuristic: [vsids, berkmin], prefer: [sign, model], conflicts: [2000, 20000]}
  # Starts with the best value as its bound, so it spends no time on worse solutions.
  - name: cutoff
    command: >-
      clasp --seed={seed} --rand-freq=0.02 --solve-limit=20000 --quiet=1,0
      --opt-heuristic=sign --opt-mode=opt,{best} cover.opb
