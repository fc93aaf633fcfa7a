# HiGHS, SCIP and CBC, each also from the others' best (conda-forge: highs scip; apt: coinor-cbc)
name: stations
goal: minimize
budget: {time: 30s}
files: [model.lp, solve, to-miplib.awk]
# The script turns each solver's solution into one format, and prints its value.
objective: '^=obj= {value}'
solution: best.sol
arms:
  # HiGHS dies of a signal, so it is told its time. Its "Optimal" allows a gap, and is no proof.
  - &highs
    name: highs
    command: ./solve highs model.lp {seed} none {seconds}
    progress: '^ [A-Za-z] +(?:\S+ +){3}\S+% +\S+ +{value}'
    bound: '^ (?: Dual bound|[A-Za-z ] +(?:\S+ +){3}\S+%) +{value}'
    proved: '^  (?:Gap +0%|Status +Infeasible$)'
  # The bound in SCIP's table is rounded to seven digits, perhaps past the optimum.
  - &scip
    name: scip
    command: ./solve scip model.lp {seed} none
    progress: 'e[-+]\d+ \| *{value}'
    bound: '^Dual Bound +: {value}'
    proved: 'problem is solved \[(?:optimal solution found|infeasible)\]'
  # On a maximizing model CBC negates the values in its log, and may call its start optimal. So it
  # gives no bound and no proof. For such a model, write 'Integer solution of -{value}'.
  - &cbc
    name: cbc
    command: ./solve cbc model.lp {seed} none
    progress: 'Integer solution of {value}'
  # The same again, from the best solution that any of them has found.
  - {<<: *highs, name: highs-warm, command: './solve highs model.lp {seed} {incumbent} {seconds}'}
  - {<<: *scip, name: scip-warm, command: './solve scip model.lp {seed} {incumbent}'}
  - {<<: *cbc, name: cbc-warm, command: './solve cbc model.lp {seed} {incumbent}'}
