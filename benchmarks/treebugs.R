# One sampler of TreeBUGS at its defaults, for benchmarks/bayes_speed.py. Prints the process's CPU
# seconds, and saves the draws of the group means and SDs, one chain after another.
# Arguments: the case's folder, the sampler, the file for the draws.
suppressMessages(library(TreeBUGS))
arguments <- commandArgs(trailingOnly = TRUE)
case <- function(name) file.path(arguments[1], name)
counts <- read.csv(case("data.csv"))[, -(1:2)]
restrictions <- list("D1 = D2 = D3", "d1 = d2", "a = g")
set.seed(1)

# JAGS runs in other processes by default, whose time R would not count.
trace("run.jags", quote(method <- "rjags"), print = FALSE, where = asNamespace("TreeBUGS"))
log <- capture.output(fit <- get(arguments[2])(case("model.eqn"), counts, restrictions))
cat(sum(proc.time()[c(1, 2, 4, 5)], na.rm = TRUE), length(fit$runjags$mcmc), "\n")

draws <- as.matrix(fit$runjags$mcmc)
group <- grep("^(mean|sd|sigma)\\[", colnames(draws))
write.table(draws[, group], arguments[3], row.names = FALSE, col.names = FALSE)
