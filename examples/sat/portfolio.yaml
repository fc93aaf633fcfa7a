# A hard formula for CaDiCaL, MiniSat and clasp (apt install cadical minisat clasp)
name: formula
# The first answer ends the study: exit code 10 for satisfiable, 20 for unsatisfiable.
goal: satisfy
budget: {time: 10m}
files: [formula.cnf]
arms:
  # The solution is stdout, with its v lines.
  - name: cadical
    command: cadical -q --seed={seed} --shuffle=true --shufflerandom=true formula.cnf
  # MiniSat ignores its seed without -rnd-init or -rnd-freq, and gives its model only to a file.
  - name: minisat
    command: minisat -verb=0 -rnd-seed={seed} -rnd-init formula.cnf model.txt
    solution: model.txt
  - name: clasp
    command: clasp --seed={seed} --rand-freq=0.01 --sign-def=rnd formula.cnf
