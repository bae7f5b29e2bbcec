from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm

from dashboard.accounts.models import Invitation, Project, Role


class ProjectNameForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["name"]


class RetentionForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["retention_days"]
        labels = {"retention_days": "Days to keep"}


class CredentialForm(forms.Form):
    name = forms.CharField(max_length=100, required=False)


class InvitationForm(forms.ModelForm):
    role = forms.ChoiceField(choices=Role.choices, initial=Role.VIEWER)

    class Meta:
        model = Invitation
        fields = ["name", "role"]
        labels = {"name": "Who it is for"}


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices)


class DeletionForm(forms.Form):
    """Asks for a word to be typed, since a deletion cannot be undone."""

    confirmation = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "autofocus": True}))

    def __init__(self, word: str, data: Any) -> None:
        super().__init__(data)
        self.word = word
        self.fields["confirmation"].label = f"Type “{word}” to confirm"

    def clean_confirmation(self) -> str:
        if self.cleaned_data["confirmation"] != self.word:
            raise forms.ValidationError(f"That is not “{self.word}”. Nothing was deleted.")
        return self.word


class AccountForm(UserCreationForm):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.fields["username"].help_text = self.fields["password2"].help_text = ""
        self.fields["password1"].help_text = "At least 10 characters, and not a common one."
        self.fields["password2"].label = "Password again"
