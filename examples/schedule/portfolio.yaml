# Schedule a project of 150 activities (built in)
name: schedule
goal: minimize
budget: {time: 10s}
arms:
  # One schedule a pull, from a randomized priority rule: quick, and some often fail.
  - name: sample
    solver: rcpspmax
    params: {instance: plant.sch}
    grid: {rule: [lpf, lst, mst, mts, rsm]}
  # A constraint search from nothing: slower, and it rarely fails.
  - name: search
    solver: rcpspmax
    params: {instance: plant.sch, algorithm: search}
  # Starts from the best schedule that any arm has found.
  - name: improve
    solver: rcpspmax
    params: {instance: plant.sch, algorithm: improve}
    grid: {effort: [1, 8]}
