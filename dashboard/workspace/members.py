"""Who belongs to a project. Nobody can raise their own role, and a project always keeps an admin."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils import timezone

from dashboard.accounts.access import require_role
from dashboard.accounts.audit import audit
from dashboard.accounts.models import Invitation, Membership, Project, Role, Token
from dashboard.database import writing
from dashboard.workspace.credentials import revoke


def set_role(membership: Membership, role: str, actor: User) -> None:
    with writing():
        before = _locked_role(membership)
        if role == before:
            return
        if membership.user == actor and not before.includes(role):
            raise ValidationError({"role": "You cannot raise your own role."})
        _give_up_admin(membership, before, actor)
        membership.role = role
        membership.save(update_fields=["role"])
        audit(membership.project, actor, "member.role", membership.user, role=f"{before} → {role}")


def remove(membership: Membership, actor: User, actors_role: Role) -> None:
    """Anyone may leave. Their tokens go too, or joining again would bring them back."""
    if membership.user != actor:
        require_role(actors_role, Role.ADMIN)
    with writing():
        _give_up_admin(membership, _locked_role(membership), actor)
        for token in Token.usable().filter(project=membership.project, user=membership.user):
            revoke(token, actor)
        audit(membership.project, actor, "member.remove", membership.user, role=membership.role)
        membership.delete()


def join(invitation: Invitation, user: User) -> None:
    """A member's role stays as it is, and the invitation stays good for whoever it was meant for."""
    with writing():
        _lock(invitation.project)
        if invitation.project.memberships.filter(user=user).exists():
            return
        if not Invitation.usable().filter(pk=invitation.pk).update(accepted_by=user, accepted_at=timezone.now()):
            raise ValidationError("This invitation has been used or revoked.")
        Membership.objects.create(project=invitation.project, user=user, role=invitation.role)
        audit(invitation.project, user, "member.join", user, role=invitation.role, invitation=str(invitation))


def _lock(project: Project) -> None:
    """Two admins who demote each other at once must not both succeed."""
    Project.objects.select_for_update(no_key=True).filter(pk=project.pk).exists()


def _locked_role(membership: Membership) -> Role:
    _lock(membership.project)
    role = Membership.objects.filter(pk=membership.pk).values_list("role", flat=True).first()
    if role is None:
        raise ValidationError(f"{membership.user} is no longer a member.")
    return Role(role)


def _give_up_admin(membership: Membership, role: Role, actor: User) -> None:
    if role != Role.ADMIN:
        return
    admins = membership.project.memberships.filter(role=Role.ADMIN, user__is_active=True)
    if not admins.exclude(pk=membership.pk).exists():
        raise ValidationError({"role": f"{membership.user} is the last admin. Make someone else an admin first."})
    # With a link that they made earlier, they could come back as an admin under another name.
    for invitation in Invitation.usable().filter(project=membership.project, created_by=membership.user):
        revoke(invitation, actor)
