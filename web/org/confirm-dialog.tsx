import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Form } from "../ui/form.tsx";

type Props = {
  title: string;
  label: string;
  action: { isPending: boolean; error: Error | null; mutate(): void };
  onClose(): void;
  children: ReactNode;
};

/** Asks before something is taken away. The focus begins on Cancel, so that a stray Enter does no harm. */
export function ConfirmDialog({ title, label, action, onClose, children }: Props): ReactNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <Form
        onSubmit={() => action.mutate()}
        error={action.error}
        actions={
          <>
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" look="primary" className="bg-bad!" busy={action.isPending}>
              {label}
            </Button>
          </>
        }
      >
        <div className="flex flex-col gap-3 text-sm wrap-anywhere">{children}</div>
      </Form>
    </Dialog>
  );
}
