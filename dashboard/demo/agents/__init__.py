"""The agents of an imaginary shop for outdoor gear."""

from dashboard.demo.agents import coding, invoices, launch_team, research, support

AGENTS = (support.AGENT, research.AGENT, coding.AGENT, invoices.AGENT, launch_team.AGENT)
