# Graph partitioning with METIS (apt install metis)
name: partition
goal: minimize
budget: {time: 10s}
files: [mesh.graph]
objective: 'Edgecut: {value}'
# An unbalanced partition cuts fewer edges, and would win if it were let in.
constraints:
  - {match: 'constraint #0: +{value}', at_most: 1.03}
solution: mesh.graph.part.16
timeout: 30s
arms:
  - name: kway
    command: gpmetis -seed={seed} -ctype={ctype} -niter={niter} mesh.graph 16
    grid: {ctype: [rm, shem], niter: [10, 50]}
  - name: bisection
    command: gpmetis -seed={seed} -ptype=rb -ctype={ctype} -ufactor={ufactor} mesh.graph 16
    grid: {ctype: [rm, shem], ufactor: [1, 4]}
