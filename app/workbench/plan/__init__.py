"""The Plan step: power, sample size and recovery for a study that has not been run."""
