# Sensor placement with CBC (apt install coinor-cbc)
name: sensors
goal: minimize
budget: {time: 10s}
files: [sensors.lp]
objective: '^Objective value: +{value}'
# After a misspelt option CBC goes on without it, as another arm than was meant.
reject: '^No match for|^No feasible solution'
solution: sensors.sol
timeout: 30s
arms:
  # CBC obeys its options in order: a seed after -solve would do nothing.
  - name: search
    command: >-
      cbc sensors.lp -randomSeed {seed} -randomCbcSeed {seed} -cuts off -strong 0 -trust 0
      -heuristics {heuristics} -maxNodes {nodes} -solve -solution sensors.sol
    grid: {heuristics: [on, off], nodes: [150, 300]}
    # Without the $, a stop "(within gap tolerance)" would count as a proof.
    proved: '^Result - Optimal solution found$'
  # It has no proof: on a maximizing model, CBC may call its MIP start optimal.
  - name: improve
    command: >-
      cbc sensors.lp -randomSeed {seed} -randomCbcSeed {seed} -cuts off -strong 0 -trust 0
      -mipstart {incumbent} -proximity on -maxNodes 0 -solve -solution sensors.sol
