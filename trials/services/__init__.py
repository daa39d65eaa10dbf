"""Every write, once. The API, the dashboard, the commands and the tasks all call these.

A service takes who is acting and the request as plain data, checks both, and raises a Problem.
"""
