"""Jobs, and the two queues that carry them: Lambda's and the local one."""
