"""Ten steps of an MPI job. The rank given as the argument is late in each."""

import sys
import time
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
assert world.size == 2
gradient = array("d", [1.0] * 1000)
for _ in range(10):
    time.sleep(0.1)
    if world.rank == int(sys.argv[1]):
        sum(i % 7 for i in range(3_000_000))
    world.Allreduce(MPI.IN_PLACE, gradient)
