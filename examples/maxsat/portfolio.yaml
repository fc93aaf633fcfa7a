# Weighted MAX-SAT on 1,500 variables (built in)
name: maxsat
goal: minimize
budget: {time: 10s}
arms:
  # With nothing but an instance, the arm stands for the solver's default portfolio.
  - name: sat
    solver: maxsat
    params: {instance: choices.wcnf}
