"""From patients to a trial that is ready to compare. Every method takes its trial from here."""
