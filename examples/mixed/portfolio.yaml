# Two solvers on one max-cut (apt install clasp toulbar2)
name: cut
goal: minimize # the weight of the edges that are not cut
budget: {time: 10s}
files: [cut.wcnf]
timeout: 30s
# Both solvers read the same file and report the same cost, each in its own words. The solution is
# the winner's stdout.
arms:
  - name: clasp
    command: >-
      clasp --seed={seed} --rand-freq=0.02 --solve-limit={conflicts} --quiet=1,0
      --heuristic=domain --dom-mod=false,opt cut.wcnf
    grid: {conflicts: [2000, 20000]}
    objective: '^o {value}'
    proved: '^s OPTIMUM FOUND'
    reject: '^s UNKNOWN' # A signal just as the search ends can leave a cost without its model.
    exit_codes: [0, 10, 11, 20, 30]
  - name: toulbar2
    command: toulbar2 cut.wcnf -seed={seed} -vns -L=3 -ldsmax=2 -kmax={size} -s
    grid: {size: [15, 40]}
    objective: '^New solution: {value}'
    # toulbar2 prints a value before its solution, and on a signal it exits with 0 wherever it is,
    # even in the middle of that line. So the line must have all 120 variables.
    complete: '^( [01]){120}$'
    # Without a reject, half a line would be the answer, marked unconfirmed, where there is no other.
    reject: '^No solution'
  # Looks only below the best value, whichever solver found it.
  - name: cutoff
    command: "toulbar2 cut.wcnf -seed={seed} -ub={best} -L=2000 -bt=2000 -hbfs: -s"
    objective: '^New solution: {value}'
    complete: '^( [01]){120}$'
    reject: '^No solution'
