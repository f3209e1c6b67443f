// Ignores the second click of a double click on a form's button. It would add to the cart twice,
// or cancel a sign-in whose answer carries the new session.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest('form[method="post"] button')) {
    event.preventDefault();
  }
});

// Signing in changes the CSRF cookie, and Django would then refuse the forms of tabs that were already open.
document.addEventListener("submit", (event) => {
  const field = event.target.elements.csrfmiddlewaretoken;
  const cookie = document.cookie.match(/(?:^|; )csrftoken=(\w+)/);
  if (field && cookie) {
    field.value = cookie[1];
  }
});
