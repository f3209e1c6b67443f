"""All that a django-oscar shop needs: its catalogue class, its signals and widgets in its pages."""
