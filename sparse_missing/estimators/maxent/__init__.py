"""The maximum entropy model of Zhao et al., and the default one."""
