"""Carries lists of run ids from the scheduler to workers, through Celery. It knows nothing of what a run is."""
