# Channel assignment with MiniZinc and Gecode (apt install minizinc)
name: channels
goal: minimize
budget: {time: 10s}
files: [channels.mzn, channels.dzn]
objective: '^_objective = {value};'
# Each solution ends with this line, so it is kept while the solver still runs. The solution is
# stdout up to there, and the last one in it is the best.
complete: '^----------$'
# Without a reject, half a solution would be the answer, marked unconfirmed, where there is no other.
reject: '^=====UNKNOWN====='
proved: '^(==========|=====UNSATISFIABLE=====)$'
arms:
  # Without --intermediate, nothing is printed until the end. The seed needs a random search in the model.
  - name: gecode
    command: >-
      minizinc --solver gecode --random-seed {seed} --intermediate --output-mode dzn --output-objective
      -D kept={kept} channels.mzn channels.dzn
    grid: {kept: [60, 75, 90]}
