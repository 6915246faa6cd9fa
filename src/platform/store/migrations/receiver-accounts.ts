export const receiverAccounts = `
alter table upstream_receivers add column account_id text;
`;
