// Strings in the site's language, from the catalogue that the page has loaded, with their {placeholders} filled in.

const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString("en"));

export const gettext = (text, values) => fill(django.gettext(text), values);
export const ngettext = (one, many, count) => fill(django.ngettext(one, many, count), { count });
