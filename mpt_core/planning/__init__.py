"""Studies yet to be run: simulation, parameter recovery, power and the span task's design."""
