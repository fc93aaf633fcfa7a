# Max-cut, as a resident solver in Go (needs go)
name: maxcut
goal: maximize
budget: {time: 10s}
files: [solve.go, edges.txt]
arms:
  # It is compiled once on each slot. For a fleet, build it and ship the binary in files.
  - name: anneal
    resident: go run solve.go edges.txt
    grid: {sweeps: [5, 50, 500], heat: [2, 6]}
