// An address that ends in a code signs in without a password, once.
const form = document.querySelector("#link");
form.elements.code.value = location.hash.slice(1);
history.replaceState(null, "", location.pathname);
if (form.elements.code.value) form.requestSubmit();
