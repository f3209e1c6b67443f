"""The base of the admin's model forms."""

from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError


class EditorForm(forms.ModelForm):
    """A model form that may lack any of its fields, since a shop's `ModelAdmin` can make them read-only."""

    def save_only_edits(self) -> None:
        """Makes the form keep what was saved elsewhere, such as in another tab, since its page was loaded.

        The page sends back the values that it first showed, so that an untouched field can be told apart.
        """
        for name, field in self.fields.items():
            field.show_hidden_initial = not self.is_bound or self[name].html_initial_name in self.data

    def is_untouched(self, name: str) -> bool:
        return self.fields[name].show_hidden_initial and name not in self.changed_data

    def clean(self) -> None:
        super().clean()
        for name in self.cleaned_data:
            if self.is_untouched(name):
                self.cleaned_data[name] = self[name].initial

    def add_error(self, field: str | None, error: Any) -> None:
        """Shows the model's complaint about a read-only field at the top, where Django would raise."""
        if not isinstance(error, ValidationError) or not hasattr(error, "error_dict"):
            super().add_error(field, error)
            return
        for name, errors in error.error_dict.items():
            super().add_error(name if name in self.fields else NON_FIELD_ERRORS, ValidationError(errors))
