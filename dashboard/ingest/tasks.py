from dashboard.accounts.models import Project
from dashboard.ingest.models import Writer
from dashboard.periodic import periodic


@periodic(3600)
def forget_silent_writers() -> None:
    for project in Project.objects.all():
        Writer.objects.filter(project=project, seen_at__lt=project.kept_since()).delete()
