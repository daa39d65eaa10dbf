"""A form that holds a model's settings, and reads them back as nested data."""

from collections.abc import Iterable
from typing import Any

from dashboard.forms.base import Form
from dashboard.forms.schema import Setting


class SettingsForm(Form):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.settings: list[Setting] = []

    def include(self, settings: Iterable[Setting], present: dict[str, Any] | None = None) -> None:
        """Add their fields, filled in from `present`."""
        for setting in settings:
            self.settings.append(setting)
            self.fields[setting.name] = setting.form_field()
            value: Any = present
            for key in setting.path:
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None and _applies(setting, self.initial):
                self.initial[setting.name] = setting.write(value)

    def names_under(self, *roots: str) -> list[str]:
        return [setting.name for setting in self.settings if setting.path[0] in roots]

    def typed_settings(self) -> dict[str, Any]:
        """What is left empty is left out, and so takes its default."""
        data: dict[str, Any] = {}
        for setting in self._applying():
            typed = self.cleaned_data[setting.name]
            if typed != "" and not (typed is False and not setting.default):
                place = data
                for key in setting.path[:-1]:
                    place = place.setdefault(key, {})
                place[setting.path[-1]] = setting.read(typed)
        return data

    def changed_settings(self) -> dict[str, Any]:
        """The top-level settings with an edit in them, whole; an emptied one has its default."""
        typed = self.typed_settings()
        edited = [each for each in self._applying() if each.name in self.changed_data]
        return {
            each.path[0]: typed.get(each.path[0], each.default if len(each.path) == 1 else None)
            for each in edited
        }

    def mark(self, path: str, message: str) -> None:
        """On the field at that path, else on the first within it, else on the nearest around it."""
        place = f"{path}.".replace("[", ".")
        names = {".".join(each.path) + ".": each.name for each in self._applying()}
        within = [name for own, name in names.items() if own.startswith(place)]
        around = [name for own, name in names.items() if place.startswith(own)]
        if fitting := within + around[::-1]:
            self.add_error(fitting[0], _PLAINER.get(message, message))
        else:
            super().mark(path, message)

    def _applying(self) -> list[Setting]:
        chosen = {each.name: self.data.get(each.name) or each.default for each in self.settings}
        return [setting for setting in self.settings if _applies(setting, chosen)]


_PLAINER = {
    "Field required": "This is needed too.",
    "Input should be a valid integer": "Enter a whole number, such as 1000.",
    "Input should be a valid number": "Enter a number, such as 0.25.",
}


def _applies(setting: Setting, chosen: Any) -> bool:
    return all(chosen.get(name) in values for name, values in setting.when.items())
