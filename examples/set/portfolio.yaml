# A folder of six projects under one budget (built in)
# The projects are random, from bench/generate in jackpot's source.
name: set
goal: minimize
instances: 'projects/*.sch'
budget: {time: 10s}
# An instance that has stopped improving leaves its share to the others.
each: {stall: 2s}
# Makespans from an earlier, longer run. They are only compared with.
known: known.csv
arms:
  - name: sample
    solver: rcpspmax
    params: {instance: '{instance}'}
    grid: {rule: [lpf, lst, mst, mts, rsm]}
  - name: search
    solver: rcpspmax
    params: {instance: '{instance}', algorithm: search}
  - name: improve
    solver: rcpspmax
    params: {instance: '{instance}', algorithm: improve}
