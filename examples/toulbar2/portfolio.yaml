# Channel assignment with toulbar2 (apt install toulbar2)
name: channels
goal: minimize
budget: {time: 10s}
files: [channels.wcsp]
objective: '^(?:New solution|Optimum|Primal bound): {value}'
solution: channels.sol
# toulbar2 prints a value before it writes the file, and on a signal it exits with 0 wherever it is.
# So it is asked what the file's solution costs.
check: >-
  sh -c 'toulbar2 channels.wcsp channels.sol -x -bt=0 -nopre |
  grep "Input solution cost: $JACKPOT_VALUE (nb. of unassigned variables: 0)"'
timeout: 30s
arms:
  # toulbar2 ignores its seed without -L, -vns or -i.
  - name: restarts
    command: "toulbar2 channels.wcsp -seed={seed} -L={limit} -bt={limit} -hbfs: -w=channels.sol"
    grid: {limit: [300, 3000]}
  - name: neighbourhoods
    command: toulbar2 channels.wcsp -seed={seed} -vns -L=3 -ldsmax=2 -kmax={size} -w=channels.sol
    grid: {size: [15, 40]}
  # With -x, a file that ends in .sol is where the search starts, and {incumbent} does.
  - name: improve
    command: toulbar2 channels.wcsp {incumbent} -x -seed={seed} -vns -L=3 -ldsmax=2 -kmax=40 -w=channels.sol
